package freeze_test

import data.freeze

denied(role, at) if {
	now := time.parse_rfc3339_ns(at)
	count(freeze.deny) > 0 with input.actor.role as role with time.now_ns as now
}

test_a_freeze_starts_on_time_in_its_zone if {
	not denied("member", "2026-11-09T15:59:59Z")
	denied("member", "2026-11-09T16:00:00Z")
}

test_a_freeze_ends if not denied("member", "2026-11-11T16:00:00Z")

test_an_admin_goes_on if not denied("admin", "2026-11-11T00:00:00Z")
