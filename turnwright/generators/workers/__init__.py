"""Playing conversations in other processes. The command's own process still picks, compares and writes the rows.

Start with `worker_pool`. It sends each worker a `worker_job` over a `worker_link`, or through `ray_cluster`, and
`worker_process` is the other end.

One process writes. Workers only play conversations. Shards are written whole and committed by the manifest, and model
replies go to a journal, so the rows don't depend on workers or crashes.
"""
