resource "lakeform_job" "load_orders" {
  name           = "load_orders"
  team           = "growth"
  resource_group = lakeform_resource_group.growth.id
  writes         = [lakeform_dataset.orders.id]
}

# With resource_group = "kpi" and priority = "p0", this job and load_orders,
# which writes what it reads, are promoted. That needs an approval.
resource "lakeform_job" "revenue_report" {
  name           = "revenue_report"
  team           = "growth"
  resource_group = lakeform_resource_group.growth.id
  reads          = [{ dataset = lakeform_dataset.orders.id, lookback = "30d" }]
}
