package lakeform_test

storage(before, after) := operation("dataset", {"facts": {"team_storage_mib": {"before": before, "after": after, "limit": 10}}})

test_storage_limit if {
	denials(storage(5, 10)) == set()
	denials(storage(5, 11)) == {"storage_limit"}
	denials(storage(12, 11)) == set()
}

test_foreign_policy if {
	placed := operation("dataset", {"refs": {"placement": {"id": "theirs", "team": "payments"}}})
	denials(placed) == {"foreign_policy"}
	denials(object.union(placed, {"refs": {"placement": {"team": "growth"}}})) == set()
	denials(object.union(placed, {"action": "update", "before": {"placement": "theirs"}})) == set()
}

test_shared_policy if {
	denials(operation("placement_policy", {"action": "update", "facts": {"used_by_teams": ["growth"]}})) == set()
	denials(operation("placement_policy", {"action": "update", "facts": {"used_by_teams": ["growth", "payments"]}})) == {"shared_policy"}
}
