# Not `run` and `corpus`: Hydra would read `corpus=tiny` on the command line as a choice from conf/corpus/.
run_name: baseline
dataset: tiny
smoothing: 1.0
max_tokens: 64
hf_token: ${oc.env:HF_TOKEN,null}
