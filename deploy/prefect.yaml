# The pipeline of `turnwright schedule`, for a work pool: run `prefect deploy --all` in this folder.
# Runs start in this same folder, which the worker must see. Keys and tokens go in the worker's environment, not here.
deployments:
  - name: nightly
    entrypoint: turnwright.deployment.pipeline
    parameters:
      recipe_file: recipe.yaml
    schedules:
      - cron: "0 2 * * *"
        timezone: UTC
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW
    work_pool:
      name: turnwright
