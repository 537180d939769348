"""GRPO and distillation: one trainer, in which each sampled token has a reward's advantage, a teacher's term, or both.

- `episode_trainer` is the loop, on TRL, and `setup` opens what it needs. `token_budget` ends it.
- `task_player` takes one task to its rows, and is the place to start reading.
- `rollouts` plays groups of episodes, from `prefixes`, on `token_models`. `turn_format` and `prose_mask` say which
  tokens are what, and `token_rows` joins them.
- `advantages` gives credit, with what `data_flow`, `gold_likelihood` and `critic` find.
- `teachers` gives the teacher's term, and `teacher_model` opens a teacher that is a model.
- `task_pool` chooses each step's tasks.
"""
