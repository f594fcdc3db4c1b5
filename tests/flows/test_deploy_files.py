"""The files in deploy/."""

import configparser
from pathlib import Path

import yaml
from prefect.client.schemas.objects import ConcurrencyLimitConfig
from prefect.utilities.importtools import import_object

from mediastance.flows.deployments import DEPLOYMENTS, ONE_RUN_AT_A_TIME

DEPLOY_DIRECTORY = Path(__file__).parents[2] / "deploy"


def test_work_pools_offer_every_flow_and_start_one_late_nightly_run():
    deployments = yaml.safe_load((DEPLOY_DIRECTORY / "prefect.yaml").read_text())["deployments"]
    by_flow_name = {import_object(entry["entrypoint"]).name: entry for entry in deployments}
    assert set(by_flow_name) == {flow.name for flow in DEPLOYMENTS.values()}
    assert ConcurrencyLimitConfig(**by_flow_name["nightly"]["concurrency_limit"]) == ONE_RUN_AT_A_TIME


def test_the_service_can_write_to_a_corpus_outside_its_workspace():
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(DEPLOY_DIRECTORY / "mediastance.service")
    assert unit["Service"]["ProtectSystem"] == "full"
    assert not {"protecthome", "readonlypaths", "dynamicuser"} & set(unit["Service"])
