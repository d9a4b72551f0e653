# micromamba create -f envs/seqkern.yaml && micromamba activate seqkern && pip install .
# Run Snakemake from inside it: jobs use the Python that started them, whose library versions are in their keys.
name: seqkern
channels:
  - conda-forge
dependencies:
  - python=3.12
  - av>=14
  - filelock>=3.13
  - jinja2>=3.1
  - joblib>=1.4
  - librosa>=0.11
  - llvmlite>=0.44
  - matplotlib-base>=3.9
  - numba>=0.61
  - numpy>=2.0
  - openpyxl>=3.1
  - pandas>=2.2.2
  - pip
  - platformdirs>=4.0
  - pooch>=1.8
  - psutil>=7.2.2
  - pyarrow>=17
  - pydantic>=2.11
  - pyyaml>=6.0
  - requests>=2.32.2
  - rich>=13.8
  - scikit-learn>=1.6
  - scipy>=1.13
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - typer>=0.26
  - pip:
      - praatio>=6.2
      - snakemake>=9.27,<10
      - soundfile>=0.13
      - soxr>=0.5
