package kpi_cap_test

import data.kpi_cap

denied(before, after) if {
	count(kpi_cap.deny) > 0 with input.facts.kpi_jobs as {"growth": {"before": before, "after": after}}
}

test_up_to_the_cap if not denied(19, 20)

test_over_the_cap if denied(19, 21)

test_a_team_over_the_cap_may_swap_jobs if not denied(25, 25)
