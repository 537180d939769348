"""The entry point of a Prefect deployment: `turnwright.deployment.pipeline`."""

from turnwright.api.pipeline import run_pipeline
from turnwright.flows.pipeline import pipeline_flow

pipeline = pipeline_flow(run_pipeline)
