// Package web holds Studio's pages, if they were built before the binary was.
package web

import (
	"embed"
	"errors"
	"io/fs"
)

//go:embed all:dist
var dist embed.FS

// Pages returns the files of the app, each gzipped.
func Pages() (fs.FS, error) { return pagesIn(dist) }

func pagesIn(dist fs.FS) (fs.FS, error) {
	if _, err := fs.Stat(dist, "dist/packed/index.html.gz"); err != nil {
		return nil, errors.New(`this binary was built with Go alone, and so without Studio's pages: ` +
			`run "make build" in the source directory, which needs Node 22, and use bin/archimedes`)
	}
	return fs.Sub(dist, "dist/packed")
}
