package lakeform_test

# A group under the platform's shared one.
group(changes) := object.union(
	operation("resource_group", {
		"id": "etl.growth",
		"refs": {"parent": {"id": "etl", "team": "platform", "attributes": {"shared": true}}},
		"facts": {"kpi": false, "percent_changed": false, "team_weight": {"before": 0, "after": 1, "limit": 1}},
	}),
	changes,
)

own_parent := {"refs": {"parent": {"team": "growth"}}}

test_a_guest_declares_a_group if denials(group({})) == set()

test_top_level if {
	denials(group({"id": "growth"})) == {"top_level"}
	denials(group({"id": "growth", "actor": admin})) == set()
	denials(json.remove(group({}), ["id"])) == {"top_level"}
}

test_kpi_tier if {
	denials(group({"facts": {"kpi": true}})) == {"kpi_tier"}
	denials(group({"facts": {"kpi": true}, "actor": admin})) == set()
	denials(json.remove(group({}), ["facts/kpi"])) == {"kpi_tier"}
}

test_parent if {
	closed := json.remove(group({}), ["refs/parent/attributes/shared"])
	denials(closed) == {"parent"}
	denials(object.union(closed, own_parent)) == set()
}

test_weight_limit if {
	over := {"facts": {"team_weight": {"after": 2}}}
	denials(group(over)) == {"weight_limit"}
	denials(object.union(group(over), {"actor": admin})) == {"weight_limit"}
	denials(object.union(group(over), own_parent)) == set()
}

test_a_team_over_its_limit_may_come_down if denials(group({"facts": {"team_weight": {"before": 3, "after": 2}}})) == set()

test_paused_weight if {
	waiting := group({"facts": {"paused_sibling": "etl.old"}})
	denials(waiting) == {"paused_weight"}
	denials(object.union(waiting, own_parent)) == set()
}

test_guest_percent if {
	percent := group({"facts": {"percent_changed": true}})
	denials(percent) == {"guest_percent"}
	denials(object.union(percent, own_parent)) == set()
}

test_split if {
	denials(group({"facts": {"splits_used_queue": true}})) == {"split"}
	denials(group({"facts": {"splits_used_queue": true}, "actor": admin})) == set()
}

test_adoption if {
	denials(group({"adopts": true})) == {"adoption"}
	denials(object.union(group({"adopts": true}), own_parent)) == set()
	"adoption" in denials(json.remove(group({"adopts": true}), ["refs"]))
}
