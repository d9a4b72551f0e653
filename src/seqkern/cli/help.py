"""A command that refuses an option given twice, and shows its --help in groups.

Typer's own groups need Rich, which takes longer to import than all the rest.
"""

from collections import Counter
from typing import Any

from typer.core import TyperCommand, TyperOption

from seqkern.core.errors import SeqkernError
from seqkern.corpus.options import OFFERS

_READING = "Reading DATA"
# By the parameters' names. Any other is listed first, under Options.
_GROUPS = {
    "What to learn": ["regress", "adapt"],
    "Methods": ["method", "settings", "grid", "config", "accuracy"],
    "Folds": ["protocol", "folds", "test"],
    "Decisions and scores": ["per", "by", "positive", "sensitivity", "reject", "explain"],
    "Events": ["events", "tolerance", "frame_rate"],
    _READING: list(OFFERS),
}
# The other ways to read are described by `inspect` alone, which is the command for trying them.
_OFTEN_NEEDED = ["pattern", "label_column", "speaker_column", "where", "skip_unusable"]


class GroupedHelp(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Typer would keep the last of an option's values, and drop the others without a word."""
        *_, order = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(order).items():
            if count > 1 and isinstance(option, TyperOption) and not (option.multiple or option.is_flag):
                raise SeqkernError(f"{' or '.join(option.opts)} takes one value, and is given {count} times.")
        return super().parse_args(ctx, args)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [str(each.metavar) for each in self.params if each.param_type_name == "argument"]
        needed = [_term(each) for each in self.params if each.param_type_name == "option" and each.required]
        return [*arguments, *needed, str(self.options_metavar)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups: dict[str, list[Any]] = {title: [] for title in ["Arguments", "Options", *_GROUPS]}
        n_left_out = 0
        for each in self.get_params(ctx):
            title = next((title for title, names in _GROUPS.items() if each.name in names), "Options")
            if title == _READING and self.name != "inspect" and each.name not in _OFTEN_NEEDED:
                n_left_out += 1
            elif not (isinstance(each, TyperOption) and each.hidden):
                groups["Arguments" if each.param_type_name == "argument" else title].append(each)
        rows = {title: [(_term(each), _meaning(each)) for each in group] for title, group in groups.items()}
        # One width for all groups, so that they line up.
        width = max(len(term) for group in rows.values() for term, _ in group)
        for title in filter(rows.get, rows):
            with formatter.section(title):
                formatter.write_dl([(term.ljust(width), meaning) for term, meaning in rows[title]])
                if title == _READING and n_left_out:
                    formatter.write_text(
                        f"`seqkern inspect --help` has {n_left_out} more, which work here too."
                    )


def _term(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return parameter.metavar.strip("[]")
    names = ", ".join(sorted(parameter.opts, key=lambda name: name.startswith("--")))
    return names if parameter.is_flag else f"{names} {parameter.metavar or parameter.name.upper()}"


def _meaning(parameter: Any) -> str:
    has_default = type(parameter.default) in (int, float, str)
    return f"{parameter.help} By default, {parameter.default}." if has_default else parameter.help
