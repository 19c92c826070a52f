package cost_center_test

import data.cost_center

paid := {"labels": {"cost_center": "4711"}}

verdicts(op) := counts if {
	counts := [count(cost_center.deny), count(cost_center.warn)] with input as op
}

test_a_labelled_job_passes if verdicts({"kind": "job", "action": "create", "after": paid}) == [0, 0]

test_a_new_job_needs_the_label if verdicts({"kind": "job", "action": "create", "after": {}}) == [1, 0]

test_the_label_cannot_be_dropped if verdicts({"kind": "dataset", "action": "update", "before": paid, "after": {}}) == [1, 0]

test_an_old_job_is_only_warned if verdicts({"kind": "job", "action": "update", "before": {}, "after": {}}) == [0, 1]

test_other_kinds_are_free if verdicts({"kind": "team", "action": "create", "after": {}}) == [0, 0]
