locals {
  note = "overridden"
}

resource "lakeform_placement_policy" "east" {
  idc = "east"
}
