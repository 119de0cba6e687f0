"""The functions that users call. They join the layers below."""
