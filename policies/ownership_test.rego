package lakeform_test

import data.lakeform

member := {"subject": "ann", "role": "member", "teams": ["growth"]}

admin := {"subject": "root", "role": "admin", "teams": []}

# An operation by a member of its own team, with some fields changed.
operation(kind, changes) := object.union(
	{"actor": member, "action": "create", "kind": kind, "id": "x", "team": "growth", "after": {}, "adopts": false, "refs": {}, "facts": {}},
	changes,
)

denials(op) := {verdict.rule | some verdict in verdicts} if {
	verdicts := lakeform.deny with input as op
}

policy := operation("placement_policy", {})

test_a_member_writes_its_own if denials(policy) == set()

test_other_roles_only_read if {
	every role in ["viewer", "approver", "runner"] {
		denials(object.union(policy, {"actor": {"role": role}})) == {"role"}
	}
}

test_a_missing_role_denies if "role" in denials(json.remove(policy, ["actor/role"]))

test_teams_are_the_admins if {
	denials(operation("team", {})) == {"admin_only"}
	denials(operation("team", {"actor": admin})) == set()
	"admin_only" in denials(json.remove(operation("team", {"actor": admin}), ["actor"]))
}

test_another_teams_is_denied if denials(object.union(policy, {"team": "payments"})) == {"owner"}

test_a_missing_owner_denies if {
	every path in ["team", "actor/teams"] {
		denials(json.remove(policy, [path])) == {"owner"}
	}
}

test_only_an_admin_hands_over if {
	handover := object.union(policy, {"action": "update", "previous_team": "payments"})
	denials(handover) == {"change_of_team"}
	denials(object.union(handover, {"actor": admin})) == set()
	denials(object.union(handover, {"previous_team": "growth"})) == set()
	"change_of_team" in denials(json.remove(handover, ["actor"]))
}
