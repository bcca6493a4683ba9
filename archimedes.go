// Package archimedes runs the coding agent inside another Go program.
package archimedes
