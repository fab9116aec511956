"""`stackgen schema`."""

import json

import click


@click.command("schema")
@click.argument("kind", type=click.Choice(["recipe", "site"]), default="recipe")
def command(kind: str) -> None:
    """Print the JSON Schema of a recipe or a site, for editors."""
    from stackgen.model import Recipe, Site
    from stackgen.model.schema import json_schema

    click.echo(json.dumps(json_schema(Recipe if kind == "recipe" else Site), indent=2))
