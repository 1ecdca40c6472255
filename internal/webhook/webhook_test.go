package webhook_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"indexgate/internal/testkit/samples"
	"indexgate/internal/webhook"
)

const (
	subjects  = "/blobServices/default/containers/"
	account   = "https://acme.dfs.core.windows.net/"
	handshake = `{"eventType": "Microsoft.EventGrid.SubscriptionValidationEvent", "data": {"validationCode": "abc"}}`
)

func storage(kind, subject, data string) string {
	return fmt.Sprintf(`{"eventType": "Microsoft.Storage.%s", "subject": %q, "eventTime": "never", "data": {%s}}`, kind, subjects+subject, data)
}

func blobs(list ...webhook.Blob) webhook.Delivery { return webhook.Delivery{Blobs: list} }

var (
	created = storage("BlobCreated", "docs/blobs/a/b.pdf", `"api": "PutBlob"`)
	ab      = webhook.Blob{Container: "docs", Path: "a/b.pdf"}
)

var deliveries = map[string]struct {
	body string
	want webhook.Delivery
}{
	"a created blob":   {"[" + created + "]", blobs(ab)},
	"a lone event":     {"\r\n " + created + "\r\n", blobs(ab)},
	"a deleted blob":   {storage("BlobDeleted", "docs/blobs/a/b.pdf", ""), blobs(ab)},
	"another case":     {strings.ToLower(created), blobs(ab)},
	"an empty batch":   {"[]", webhook.Delivery{}},
	"a handshake":      {"[" + handshake + "]", webhook.Delivery{ValidationCode: "abc"}},
	"a new tier":       {storage("BlobTierChanged", "docs/blobs/a", ""), webhook.Delivery{Ignored: 1}},
	"a new directory":  {storage("DirectoryCreated", "docs/blobs/a", ""), webhook.Delivery{Ignored: 1}},
	"no path anywhere": {storage("BlobCreated", "docs", ""), webhook.Delivery{Ignored: 1}},
	"a batch of CloudEvents, with no first slash": {
		`[{"type": "Microsoft.Storage.BlobCreated", "subject": "blobServices/default/containers/docs/blobs/a/b.pdf"}]`, blobs(ab),
	},
	"a subject is not unescaped, and may repeat /blobs/": {
		storage("BlobCreated", "docs/blobs/x/blobs/100%25 #1.txt", ""), blobs(webhook.Blob{Container: "docs", Path: "x/blobs/100%25 #1.txt"}),
	},
	"the subject outranks the URL": {storage("BlobCreated", "docs/blobs/a/b.pdf", `"url": "`+account+`other/c"`), blobs(ab)},
	"the URL stands in for it":     {storage("BlobCreated", "", `"url": "`+account+`docs/a/b.pdf"`), blobs(ab)},
	"a file that is still empty": {
		"[" + storage("BlobCreated", "docs/blobs/a", `"api": "CreateFile"`) + "," + storage("BlobCreated", "docs/blobs/b", `"api": "SftpCreate"`) + "]",
		blobs(webhook.Blob{Container: "docs", Path: "a", Unfinished: true}, webhook.Blob{Container: "docs", Path: "b", Unfinished: true}),
	},
	"a rename changes both paths": {
		storage("BlobRenamed", "docs/blobs/a/b.pdf", `"destinationUrl": "`+account+`docs/a/b.pdf", "sourceUrl": "`+account+`in/caf%C3%A9/b+c.pdf"`),
		blobs(ab, webhook.Blob{Container: "in", Path: "café/b+c.pdf"}),
	},
	"a renamed directory": {
		storage("DirectoryRenamed", "docs/blobs/new", `"sourceUrl": "`+account+`docs/50% #1"`),
		blobs(webhook.Blob{Container: "docs", Path: "new", Directory: true}, webhook.Blob{Container: "docs", Path: "50% #1", Directory: true}),
	},
	"a deleted directory": {storage("DirectoryDeleted", "docs/blobs/a", ""), blobs(webhook.Blob{Container: "docs", Path: "a", Directory: true})},
	"odd events spoil no others": {
		`[7, null, {"type": "Custom", "data": "text"}, ` + handshake + `, ` + strings.Replace(created, `"PutBlob"`, "12", 1) + `]`,
		webhook.Delivery{Blobs: []webhook.Blob{ab}, Ignored: 4},
	},
}

func TestDeliveries(t *testing.T) {
	for name, c := range deliveries {
		t.Run(name, func(t *testing.T) { expect(t, []byte(c.body), c.want) })
	}
}

func TestSamplePayloads(t *testing.T) {
	samples.Each(t, func(t *testing.T, set samples.Set) {
		deleted := samples.Pick(set, webhook.Blob{Container: "maps", Path: "old.pdf"}, webhook.Blob{Container: "testcontainer", Path: "testfile.txt"})
		for name, want := range samples.Pick(set, map[string]webhook.Delivery{
			"batch-mixed-with-duplicate":   {Blobs: []webhook.Blob{{Container: "maps", Path: "coast.pdf"}, deleted, deleted}, Ignored: 1},
			"blob-created-adls-createfile": blobs(webhook.Blob{Container: "lake", Path: "depths.csv", Unfinished: true}),
			"blob-created-sftp-commit":     blobs(webhook.Blob{Container: "lake", Path: "depths.csv"}),
			"blob-created":                 blobs(webhook.Blob{Container: "sea-maps", Path: "coast.pdf"}),
			"blob-deleted":                 blobs(deleted),
			"cloudevents-blob-created":     blobs(webhook.Blob{Container: "maps", Path: "{draft}"}),
			"subscription-validation":      {ValidationCode: "echo-me"},
		}, map[string]webhook.Delivery{
			"batch-mixed-with-duplicate":   {Blobs: []webhook.Blob{{Container: "testcontainer", Path: "file1.txt"}, deleted, deleted}, Ignored: 1},
			"blob-created-adls-createfile": blobs(webhook.Blob{Container: "my-file-system", Path: "new-file.txt", Unfinished: true}),
			"blob-created-sftp-commit":     blobs(webhook.Blob{Container: "testcontainer", Path: "new-file.txt"}),
			"blob-created":                 blobs(webhook.Blob{Container: "test-container", Path: "new-file.txt"}),
			"blob-deleted":                 blobs(webhook.Blob{Container: "testcontainer", Path: "file-to-delete.txt"}),
			"cloudevents-blob-created":     blobs(webhook.Blob{Container: "{storage-container}", Path: "{new-file}"}),
			"subscription-validation":      {ValidationCode: "512d38b6-c7b8-40c8-89fe-f46f9e9622b6"},
		}) {
			t.Run(name, func(t *testing.T) { expect(t, set.Read(t, "webhooks/eventgrid-"+name+".json"), want) })
		}
	})
}

func TestACopyThatHasOnlyBegunIsUnfinished(t *testing.T) {
	samples.Each(t, func(t *testing.T, set samples.Set) {
		want := webhook.Blob{Container: "files", Path: samples.Pick(set, "survey.zip", "big.pdf"), Unfinished: true}
		expect(t, set.Read(t, "reports/event-copy-begun.json"), blobs(want))
	})
	for data, unfinished := range map[string]bool{
		`"api": "CopyBlob", "contentLength": 900`:  false,
		`"api": "CopyBlob", "contentLength": null`: true,
		`"api": "copyblob"`:                        true,
		`"api": "PutBlob", "contentLength": 0`:     false,
	} {
		t.Run(data, func(t *testing.T) {
			expect(t, []byte(storage("BlobCreated", "docs/blobs/a", data)), blobs(webhook.Blob{Container: "docs", Path: "a", Unfinished: unfinished}))
		})
	}
}

func TestADamagedSubjectGivesWayToTheURL(t *testing.T) {
	samples.Each(t, func(t *testing.T, set samples.Set) {
		want := webhook.Blob{Container: "files", Path: samples.Pick(set, "boats🚤/list.txt", "gems💎/a.txt")}
		expect(t, set.Read(t, "reports/event-damaged-subject.json"), blobs(want))
	})
	const escaped = account + "docs/caf%C3%A9/a"
	whole, directory := webhook.Blob{Container: "docs", Path: "café/a"}, webhook.Blob{Container: "docs", Path: "café/a", Directory: true}
	for damage, folder := range map[string]string{
		"none": "café", "replaced": "caf\ufffd", "question marks": "caf??", "read as Latin-1": "cafÃ©", "dropped": "caf", "escaped": "caf%C3%A9",
	} {
		t.Run(damage, func(t *testing.T) {
			subject := "docs/blobs/" + folder + "/a"
			expect(t, []byte(storage("BlobCreated", subject, `"url": "`+escaped+`"`)), blobs(whole))
			expect(t, []byte(storage("BlobCreated", subject, `"url": "`+account+`docs/café/a"`)), blobs(whole))
			expect(t, []byte(storage("DirectoryDeleted", subject, `"url": "`+escaped+`"`)), blobs(directory))
			expect(t, []byte(storage("BlobRenamed", subject, `"destinationUrl": "`+escaped+`", "sourceUrl": "`+account+`docs/a/b.pdf"`)), blobs(whole, ab))
		})
	}
}

func expect(t *testing.T, body []byte, want webhook.Delivery) {
	t.Helper()
	got, err := webhook.Parse(body)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

var strangers = []string{
	"", "null", "7", "a=b", `{"ref": "refs/heads/main"}`, "[{}]", "[" + created, created + created,
	strings.Replace(handshake, "abc", "", 1), strings.Repeat("[", 20_000),
}

func TestWhatEventGridDidNotSendIsRefused(t *testing.T) {
	for _, body := range strangers {
		if _, err := webhook.Parse([]byte(body)); !errors.Is(err, webhook.ErrNotEvents) {
			t.Errorf("%.40q gave %v", body, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range deliveries {
		f.Add([]byte(c.body))
	}
	for _, body := range strangers {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		d, err := webhook.Parse(body)
		if err == nil && !json.Valid(body) {
			t.Error("a body that is not JSON was accepted")
		}
		if (err != nil || d.ValidationCode != "") && len(d.Blobs) > 0 {
			t.Errorf("a refusal or a handshake carries blobs: %+v", d)
		}
		for _, blob := range d.Blobs {
			if blob.Container == "" || blob.Path == "" || strings.Contains(blob.Container, "/") {
				t.Errorf("%+v cannot be routed", blob)
			}
		}
	})
}

func FuzzAnyBlobNameSurvives(f *testing.F) {
	for _, path := range []string{"a.txt", "a b/100%.txt", "x/blobs/y", "line\nbreak", "/"} {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, path string) {
		if path == "" || !utf8.ValidString(path) {
			t.Skip()
		}
		body, _ := json.Marshal(map[string]string{"type": "Microsoft.Storage.BlobCreated", "subject": subjects + "docs/blobs/" + path})
		expect(t, body, blobs(webhook.Blob{Container: "docs", Path: path}))
	})
}
