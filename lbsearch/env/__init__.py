"""What a learner meets: the metered environment, its compiled handle, and relabelling."""

from lbsearch.env.arena import Arena, BudgetSpent, Tally
from lbsearch.env.checkpoints import CHECKPOINTS
from lbsearch.env.environment import Briefing, Environment
from lbsearch.env.learner import Learner
