defaults:
  - _self_
  - dataset: demo
  - algo: auto
  - task: auto
  - tuner: eautogr_plus
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

trials: 10           # on the full graph; with algo=auto, after one for each member
ablation_budget: 0.5 # work for changing the winner one value at a time, as a share of the search's
seed: 0
out: null            # default: a folder under ./results named for the study
data_dir: ${oc.env:EAUTOGR_DATA,datasets}

threads: null        # cores for one run; default: all that it may use
cluster: null        # auto, or HOST:PORT: the Ray cluster that runs the trials
repeatable: true     # false gives BLAS, torch and your own code all the threads; scores then vary
device: auto         # auto, cpu, cuda or cuda:N
isolate: true        # false runs trials in the command's own process, for debugging
trial_timeout: null  # seconds for one trial
trial_memory: null   # gigabytes for one trial's process
time_budget: null    # seconds, after which the study ends with its best result so far

export:
  formats: [csv]     # of the embeddings: csv, parquet, word2vec, npz
  top_links: 10      # new links predicted for each node

hydra:
  output_subdir: null
  job:
    name: eautogr
    chdir: false
