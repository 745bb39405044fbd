// Tusd serves tusd's own handler and file store, without the cloud stores that make its command slow to build.
// Usage: tusd ADDRESS FOLDER
package main

import (
	"log"
	"net/http"
	"os"

	"github.com/tus/tusd/v2/pkg/filestore"
	"github.com/tus/tusd/v2/pkg/handler"
	"github.com/tus/tusd/v2/pkg/memorylocker"
)

func main() {
	stores := handler.NewStoreComposer()
	filestore.New(os.Args[2]).UseIn(stores)
	memorylocker.New().UseIn(stores)
	files, err := handler.NewHandler(handler.Config{BasePath: "/files/", StoreComposer: stores})
	if err != nil {
		log.Fatal(err)
	}
	http.Handle("/files/", http.StripPrefix("/files/", files))
	http.Handle("/files", http.StripPrefix("/files", files))
	log.Fatal(http.ListenAndServe(os.Args[1], nil))
}
