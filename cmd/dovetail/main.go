// Command dovetail runs Spark SQL on local files. See `dovetail help`.
package main

import (
	"os"

	"github.com/dovetail/dovetail/internal/front/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
