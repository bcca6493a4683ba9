// Package pi holds the Pi package, for Studio to load into a Pi that may lack it.
package pi

import "embed"

// Files is the package without a binary.
//
//go:embed package.json extensions src
var Files embed.FS
