// Command terraform-provider-lakeform is the provider for Terraform and OpenTofu.
package main

import (
	"context"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"lakeform.local/lakeform/provider"
)

func main() {
	provider.Economize()
	if err := providerserver.Serve(context.Background(), provider.New, providerserver.ServeOpts{Address: provider.Source}); err != nil {
		log.Fatal(err)
	}
}
