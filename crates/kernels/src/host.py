def _add_host() -> None:
    import builtins
    import json
    import types

    from IPython.display import publish_display_data

    def submit_output(output: object) -> None:
        """Completes the task with this result, once the cell has ended without an error."""
        text = output if isinstance(output, str) else json.dumps(output, default=str, ensure_ascii=False)
        publish_display_data({"application/vnd.jucode.submission": text})

    # A builtin, so that it outlives `%reset` and a variable of the same name.
    setattr(builtins, "host", types.SimpleNamespace(submit_output=submit_output))


_add_host()
del _add_host
