"""MDPs and policies, and the flat arrays in which compiled code reads them."""

from lbsearch.mdp.arrays import Floats, Ints, Plan, Table, outcome_cells
from lbsearch.mdp.model import MDP
from lbsearch.mdp.policy import Policy, plan_of
