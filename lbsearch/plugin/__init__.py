"""What plugins are made of: hooks, base classes, parameters and the registry. It imports no numba."""

from lbsearch.plugin.base import Plugin, kind_of
from lbsearch.plugin.family import Family, Transform
from lbsearch.plugin.plugin_errors import blamed, blaming, culprit
from lbsearch.plugin.registry import PluginFiles, Registry, instantiate
