import lbsearch as lb


@lb.hookimpl
def lbsearch_families():
    return lb.discover(__name__, lb.Family)


@lb.hookimpl
def lbsearch_learners():
    return lb.discover(__name__, lb.Learner)
