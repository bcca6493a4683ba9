// Command gen writes the built-in catalogue from a release of Pi's provider library: gen VERSION DIRECTORY.
package main

import (
	"context"
	"log"
	"os"
	"path/filepath"

	"archimedes/internal/provider/catalog"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: gen VERSION DIRECTORY")
	}
	if err := generate(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func generate(version, dir string) error {
	release, err := catalog.FromNPM(context.Background(), os.Environ(), version)
	if err != nil {
		return err
	}
	for _, note := range release.Notes {
		log.Print("left out: ", note)
	}
	outdated, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	for _, path := range outdated {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	for name, content := range release.Files() {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
