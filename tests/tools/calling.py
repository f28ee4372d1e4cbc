import json


def call(project, name, **arguments):
    return project.reef("tool", name, json.dumps(arguments), expect=0).json


def refusal(project, name, **arguments):
    said = project.reef("tool", name, json.dumps(arguments), expect=2).err
    assert "Reef itself failed" not in said
    return said
