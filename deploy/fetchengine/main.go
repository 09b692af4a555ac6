// Command fetchengine fetches the pinned ClickHouse engine as Kurir's first
// start would, and prints its path, so that an image can be built with it.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/kurirhq/kurir/adapters/engine"
)

func main() {
	library, err := engine.Locate(context.Background(), os.Stderr)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(library)
}
