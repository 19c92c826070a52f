# A team's repo, applied with a token for growth-dev.
terraform {
  required_providers {
    lakeform = { source = "lakeform.local/platform/lakeform" }
  }
}

# The address and the token come from LAKEFORM_ADDR and LAKEFORM_TOKEN.
provider "lakeform" {}

resource "lakeform_resource_group" "growth" {
  parent      = "etl"
  name        = "growth"
  team        = "growth"
  weight      = 2
  max_percent = 80
  max_running = 50
}

resource "lakeform_placement_policy" "east" {
  name = "growth-east"
  team = "growth"
  idc  = "east"
}

resource "lakeform_placement_policy" "west" {
  name = "growth-west"
  team = "growth"
  idc  = "west"
}

resource "lakeform_dataset" "orders" {
  name      = "orders"
  team      = "growth"
  path      = "/warehouse/growth/orders"
  placement = lakeform_placement_policy.east.id
  quota     = { raw_space = "20TiB", files = 1000000 }
}

# East is the Router's default, so this one gets a mount.
resource "lakeform_dataset" "clicks" {
  name      = "clicks"
  team      = "growth"
  path      = "/warehouse/growth/clicks"
  placement = lakeform_placement_policy.west.id
  quota     = { raw_space = "100TiB" }
}
