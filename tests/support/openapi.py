"""Check a folder against its openapi.json."""

import json

from jsonschema import Draft202012Validator
from openapi_spec_validator import OpenAPIV31SpecValidator


def described(folder):
    """Return the paths of a valid openapi.json, once each is shown to exist and to meet its schema."""
    document = json.loads((folder / "openapi.json").read_bytes())
    OpenAPIV31SpecValidator(document).validate()
    for template, item in document["paths"].items():
        parameters = item["get"]["parameters"]
        examples = {each["name"]: each["example"] for each in parameters}
        listed = [{each["name"]: value} for each in parameters for value in each["schema"].get("enum", ())]
        assert all((folder / template[1:].format(**values)).is_file() for values in [examples, *listed])
        ((media_type, content),) = item["get"]["responses"]["200"]["content"].items()
        validator = Draft202012Validator(content["schema"] | {"components": document["components"]})
        for path in folder.glob(template[1:].format(**dict.fromkeys(examples, "*"))):
            data = path.read_bytes()
            if media_type == "application/jsonl":
                validator.validate([json.loads(line) for line in data.splitlines()])
            else:
                validator.validate(json.loads(data) if media_type == "application/json" else data.decode())
    return set(document["paths"])
