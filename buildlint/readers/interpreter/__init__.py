"""A bounded evaluator for Python, Starlark and Meson, which share their values and most of their syntax.

It runs both sides of every test that it cannot decide, and records under which condition each assignment was made.
Nothing of the project is ever executed: what lies outside its files is a table of models, or unknown.
"""
