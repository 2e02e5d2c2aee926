; The Windows installer. installer.py defines VERSION, BUNDLE, SETUP and perhaps TARGET.
!ifdef TARGET
  Target ${TARGET}
!endif
Unicode true
!include MUI2.nsh

!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\DesktopCBIR"
Name "Desktop CBIR"
OutFile "${SETUP}"
InstallDir "$LOCALAPPDATA\Programs\Desktop CBIR"
RequestExecutionLevel user
SetCompressor zlib

!define MUI_FINISHPAGE_RUN "$INSTDIR\Desktop CBIR.exe"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "This removes the program. Your photos and your tags stay."
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

Section
  ; An older version's libraries must not mix with these.
  RMDir /r "$INSTDIR\_internal"
  SetOutPath "$INSTDIR"
  File /r "${BUNDLE}\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut "$SMPROGRAMS\Desktop CBIR.lnk" "$INSTDIR\Desktop CBIR.exe"
  WriteRegStr HKCU "${ENTRY}" DisplayName "Desktop CBIR"
  WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${ENTRY}" DisplayIcon "$INSTDIR\Desktop CBIR.exe"
  WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\uninstall.exe"'
SectionEnd

; Only what was installed is removed, whatever else the folder may hold.
Section Uninstall
  Delete "$SMPROGRAMS\Desktop CBIR.lnk"
  DeleteRegKey HKCU "${ENTRY}"
  RMDir /r "$INSTDIR\_internal"
  Delete "$INSTDIR\Desktop CBIR.exe"
  Delete "$INSTDIR\desktop-cbir.exe"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
SectionEnd
