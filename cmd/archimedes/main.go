// Command archimedes is a coding agent that shares its files and protocols with Pi.
package main

import "archimedes/cli"

func main() { cli.Main() }
