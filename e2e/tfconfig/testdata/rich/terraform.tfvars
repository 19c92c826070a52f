team     = "growth"
layered  = "tfvars"
not_null = null
