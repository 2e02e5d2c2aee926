<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>local.desktop_cbir.DesktopCBIR</id>
  <name>Desktop CBIR</name>
  <summary>Find and tag photos with a program that learns your own words</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <description>
    <p>
      Open a folder, pick an example or type a few words, and mark a few thumbnails with yes or no.
      Desktop CBIR finds the other matches, and you tag or export them all at once.
    </p>
    <p>
      Your tags teach it to suggest the same tags for other photos. Everything runs on your own
      computer.
    </p>
  </description>
  <launchable type="desktop-id">desktop-cbir.desktop</launchable>
  <provides>
    <binary>desktop-cbir</binary>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
