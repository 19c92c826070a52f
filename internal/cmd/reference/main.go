// Command reference prints docs/reference.md.
package main

import (
	"fmt"

	"lakeform.local/lakeform/internal/reference"
)

func main() { fmt.Print(reference.Markdown()) }
