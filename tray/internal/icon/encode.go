package icon

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/png"
)

// PNG encodes a picture.
func PNG(picture *image.NRGBA) []byte {
	var file bytes.Buffer
	_ = png.Encode(&file, picture) // a buffer takes every write
	return file.Bytes()
}

// ICO encodes a picture for Windows: a directory of one entry, and then a PNG.
func ICO(picture *image.NRGBA) []byte {
	content := PNG(picture)
	header := struct {
		_, Type, Count      uint16
		Width, Height, _, _ uint8
		Planes, Depth       uint16
		Size, Offset        uint32
	}{
		Type: 1, Count: 1, Width: uint8(picture.Rect.Dx()), Height: uint8(picture.Rect.Dy()),
		Planes: 1, Depth: 32, Size: uint32(len(content)),
	}
	header.Offset = uint32(binary.Size(header))
	file, _ := binary.Append(nil, binary.LittleEndian, header) // fails only for a type of no fixed size
	return append(file, content...)
}
