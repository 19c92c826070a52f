# The platform team's repo, applied with an admin token: the teams, and the top
# of the queue tree.
terraform {
  required_providers {
    lakeform = { source = "lakeform.local/platform/lakeform" }
  }
}

# The address and the token come from LAKEFORM_ADDR and LAKEFORM_TOKEN.
provider "lakeform" {}

resource "lakeform_team" "platform" {
  name    = "platform"
  members = ["admin"]
}

resource "lakeform_team" "growth" {
  name         = "growth"
  members      = ["growth-dev"]
  hadoop_users = ["growth_etl"]
  paths        = ["/warehouse/growth"]
  limits       = { weight = 10, storage = "500TiB" }
}

resource "lakeform_team" "payments" {
  name         = "payments"
  members      = ["payments-dev"]
  hadoop_users = ["payments_etl", "payments_bi"]
  paths        = ["/warehouse/payments"]
  limits       = { weight = 4, storage = "100TiB" }
}

# Its queue admits only the teams whose approved jobs run there.
resource "lakeform_resource_group" "kpi" {
  name       = "kpi"
  team       = lakeform_team.platform.id
  tier       = "kpi"
  scheduling = "priority"
  weight     = 6
  shared     = true
}

# Teams declare their own groups below this one, up to their limits.weight.
resource "lakeform_resource_group" "etl" {
  name   = "etl"
  team   = lakeform_team.platform.id
  weight = 3
  shared = true
}

# A leaf to which every team may submit.
resource "lakeform_resource_group" "adhoc" {
  name        = "adhoc"
  team        = lakeform_team.platform.id
  scheduling  = "weighted"
  shared      = true
  max_percent = 30
  max_running = 20
  max_queued  = 100
}
