# A team's repo, applied with a token for payments-dev.
terraform {
  required_providers {
    lakeform = { source = "lakeform.local/platform/lakeform" }
  }
}

# The address and the token come from LAKEFORM_ADDR and LAKEFORM_TOKEN.
provider "lakeform" {}

data "lakeform_resource_group" "etl" {
  id = "etl"
}

# The team's share, which is larger in the west.
resource "lakeform_resource_group" "payments" {
  parent = data.lakeform_resource_group.etl.id
  name   = "payments"
  team   = "payments"
  weight = 1
  idcs   = { east = {}, west = { weight = 4 } }
}

resource "lakeform_resource_group" "settlement" {
  parent           = lakeform_resource_group.payments.id
  name             = "settlement"
  team             = "payments"
  capacity_percent = 75

  # A hand edit of this queue is undone at once.
  on_drift = "revert"
}

# With no share of its own, it gets the 25% that is left.
resource "lakeform_resource_group" "reports" {
  parent        = lakeform_resource_group.payments.id
  name          = "reports"
  team          = "payments"
  scheduling    = "weighted"
  yarn_settings = { maximum-application-lifetime = "7200" }
}

resource "lakeform_placement_policy" "west" {
  name = "payments-west"
  team = "payments"
  idc  = "west"
}

resource "lakeform_dataset" "ledger" {
  name      = "ledger"
  team      = "payments"
  path      = "/warehouse/payments/ledger"
  placement = lakeform_placement_policy.west.id
  quota     = { raw_space = "40TiB", files = 500000 }
}
