"""Evaluates one tick of a sensor, as the daemon would."""

import json

import dagster as dg

from resources.storage import StorageResource


def tick(sensor, home, instance, cursor=None):
    resources = {"storage": StorageResource(home=str(home.root))}
    return sensor.evaluate_tick(dg.build_sensor_context(instance, cursor, resources=resources))


def configure_automation(home, **settings):
    config = json.loads(home.config_path.read_text(encoding="utf-8"))
    home.config_path.write_text(json.dumps({**config, "automation": settings}), encoding="utf-8")
    vars(home).pop("config", None)
