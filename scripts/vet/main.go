// Vet is "go vet" on source alone. For another system, "go vet" first compiles every dependency, which takes minutes.
//
//	GOOS=windows bin/vet ./...
package main

import (
	"golang.org/x/tools/go/analysis/multichecker"
	"golang.org/x/tools/go/analysis/suite/vet"
)

func main() { multichecker.Main(vet.Suite...) }
