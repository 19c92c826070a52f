// Command reference rewrites the generated files, from the root of the repository.
package main

import (
	"log"
	"os"

	"lakeform.local/lakeform/internal/reference"
)

func main() {
	files, err := reference.Files()
	if err != nil {
		log.Fatal(err)
	}
	for path, text := range files {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
