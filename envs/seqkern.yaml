# micromamba create -f envs/seqkern.yaml && micromamba activate seqkern && pip install .
# Run Snakemake from inside it: jobs use the Python that started them, whose library versions are in their keys.
name: seqkern
channels:
  - conda-forge
dependencies:
  - python=3.12
  - av
  - filelock
  - jinja2
  - joblib
  - librosa
  - matplotlib-base
  - numba
  - numpy
  - openpyxl
  - pandas
  - pip
  - platformdirs
  - pooch
  - pyarrow
  - pydantic
  - pyyaml
  - requests
  - rich
  - scikit-learn
  - scipy
  - threadpoolctl
  - tqdm
  - typer
  - pip:
      - pocketsphinx>=5.0.4
      - praatio>=6.2
      - snakemake>=9.27,<10
      - soundfile>=0.13
      - soxr>=0.5
