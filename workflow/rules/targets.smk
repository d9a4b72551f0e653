TABLES = {name: f"{RUN}/tables/{name}.csv" for name in PLAN.config.tables}
FIGURES = [f"{RUN}/figures/{name}.png" for name in PLAN.captions | figures.ILLUSTRATIONS]
TARGETS = {
    "reproduce-all": [*TABLES.values(), *FIGURES, f"{RUN}/report.html"],
    "corpora": PLAN.outputs("corpus"),
    "features": PLAN.outputs("features"),
    "codebooks": PLAN.outputs("codebook"),
    "quantise": PLAN.outputs("quantise"),
    "embed": PLAN.outputs("embed"),
    "train": PLAN.outputs("train"),
    "evaluate": [f"{RUN}/scores/{study}.csv" for study in PLAN.studies],
    **TABLES,
    "tables": list(TABLES.values()),
    "claims": f"{RUN}/tables/claims.csv",
    "figures": FIGURES,
    "report": f"{RUN}/report.html",
    "leaderboard": f"{RUN}/tables/leaderboard.csv",
}

for target, files in TARGETS.items():

    rule:
        name:
            target
        input:
            files,
        localrule: True
