"""What is done with a run: evaluation, training, serving its tasks to other trainers, and rounds of all these.

- `task_set` reads a run, and plays its tasks. `evaluation` and `scores` are `eval`.
- `training_job` is one training, by `sft`, `dpo` (with `dpo_segments`) or `on_policy`, which is GRPO and distillation.
  `rendering` and `examples` make token rows, and `trainer_setup` and `packing` set up the model.
- `actions` finds the tokens that SFT weighs most.
- `rehearsal` and `general_check` guard general skill, on `general_rows`. `targets` has SFT's rows for other roles.
- `serving` and `served_episodes` are `serve`. `evolve_rounds` and `evolve_settings` are `evolve`.
- `harness` lets the user's own agent program play in `eval`, GRPO and `serve`.
"""
