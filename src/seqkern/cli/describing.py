"""`seqkern methods`."""

from seqkern.methods.catalogue import built_in, find_method


def describe_methods(name: str | None) -> str:
    if name is None:
        width = max(map(len, built_in()))
        return "\n".join(f"{key:{width}}  {method.summary}" for key, method in sorted(built_in().items()))
    from seqkern.methods.building import build_pipeline

    method = find_method(name)
    lines = [method.summary]
    for step, (_, estimator) in zip(method.steps, build_pipeline(method.steps).steps, strict=True):
        lines.append(f"\n{step.name} ({step.use})")
        lines += [
            f"  {step.name}.{key} = {value!r}" for key, value in estimator.get_params(deep=False).items()
        ]
    return "\n".join(lines)
