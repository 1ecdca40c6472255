package webhook

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Blob is a blob or directory that was created, deleted or renamed.
type Blob struct {
	Container, Path string
	Directory       bool
	// Unfinished means that the file may still be being written, so that its run should come a minute later.
	Unfinished bool
}

// isDirectoryEvent has a key for each type of event that can change a document. DirectoryCreated is absent because a
// new directory is empty, and BlobTierChanged because the blob's content stays the same.
var isDirectoryEvent = map[string]bool{
	"microsoft.storage.blobcreated":      false,
	"microsoft.storage.blobdeleted":      false,
	"microsoft.storage.blobrenamed":      false,
	"microsoft.storage.directorydeleted": true,
	"microsoft.storage.directoryrenamed": true,
}

// A subject's path is not escaped, and a container's name has no slash.
var subjectForm = regexp.MustCompile(`(?is)^/?blobServices/default/containers/([^/]+)/blobs/(.+)$`)

// blobs returns the paths that the event changed.
func (e event) blobs() []Blob {
	directory, changesDocuments := isDirectoryEvent[e.kind()]
	if !changesDocuments {
		return nil
	}
	// These operations create an empty file. Writing its content may or may not raise another event.
	api := strings.ToLower(e.Data.API)
	unfinished := api == "createfile" || api == "sftpcreate" || api == "copyblob" && e.Data.ContentLength == 0

	var blobs []Blob
	add := func(container, path string) {
		blob := Blob{Container: container, Path: path, Directory: directory, Unfinished: unfinished}
		if container != "" && path != "" && !slices.Contains(blobs, blob) {
			blobs = append(blobs, blob)
		}
	}
	// Characters outside ASCII can reach the subject damaged. The URL escapes them, and so keeps them whole.
	// A rename has no url; its subject is the destination.
	container, path := splitURL(cmp.Or(e.Data.URL, e.Data.DestinationURL))
	beyondASCII := strings.ContainsFunc(path, func(r rune) bool { return r > unicode.MaxASCII })
	if parts := subjectForm.FindStringSubmatch(e.Subject); parts != nil && !beyondASCII {
		container, path = parts[1], parts[2]
	}
	add(container, path)
	add(splitURL(e.Data.DestinationURL))
	add(splitURL(e.Data.SourceURL))
	return blobs
}

// splitURL reads https://ACCOUNT/CONTAINER/PATH. It is lenient, as a name that holds % or # may come unescaped.
func splitURL(address string) (container, path string) {
	_, rest, _ := strings.Cut(address, "://")
	_, rest, _ = strings.Cut(rest, "/")
	if unescaped, err := url.PathUnescape(rest); err == nil {
		rest = unescaped
	}
	container, path, _ = strings.Cut(rest, "/")
	return container, path
}
