package lakeform_test

import data.lakeform

job(changes) := object.union(
	operation("job", {
		"after": {"resource_group": "etl", "writes": ["orders"]},
		"refs": {
			"resource_group": {"id": "etl", "team": "platform", "attributes": {"shared": true}},
			"writes[0]": {"id": "orders", "team": "growth"},
		},
	}),
	changes,
)

held(op) := {verdict.rule | some verdict in verdicts} if {
	verdicts := lakeform.needs_approval with input as op
}

update := {"action": "update", "previous_team": "growth", "before": {"resource_group": "etl", "writes": ["orders"]}}

test_an_ordinary_job_passes if {
	denials(job({})) == set()
	held(job({})) == set()
}

test_a_promotion_is_held_whatever_causes_it if {
	promotes := {"facts": {"promotions": [{"job": "j", "team": "growth", "before": "px", "after": "p1"}]}}
	every kind in ["job", "dataset", "resource_group"] {
		held(operation(kind, promotes)) == {"kpi_promotion"}
		held(object.union(operation(kind, promotes), {"actor": admin})) == {"kpi_promotion"}
	}
}

test_foreign_group if {
	closed := json.remove(job({}), ["refs/resource_group/attributes/shared"])
	denials(closed) == {"foreign_group"}
	denials(object.union(closed, {"actor": admin})) == {"foreign_group"}
	denials(object.union(closed, {"refs": {"resource_group": {"team": "growth"}}})) == set()
	denials(object.union(closed, update)) == set()
	denials(object.union(object.union(closed, update), {"actor": admin, "previous_team": "payments"})) == {"foreign_group"}
}

test_a_kpi_dataset_names_a_group_like_a_job if {
	dataset := operation("dataset", {"refs": {"kpi.resource_group": {"id": "kpi", "team": "platform", "attributes": {}}}})
	denials(dataset) == {"foreign_group"}
	denials(object.union(dataset, {"refs": {"kpi.resource_group": {"attributes": {"shared": true}}}})) == set()
}

test_foreign_write if {
	theirs := job({"refs": {"writes[0]": {"team": "payments"}}})
	denials(theirs) == {"foreign_write"}
	denials(object.union(theirs, update)) == set()
}
