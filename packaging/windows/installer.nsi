; A per-user installer for dist\splinefit: makensis -DVERSION=1.0.0 installer.nsi
!ifdef AMD64 ; a 64-bit Wine cannot run the usual 32-bit installer
  Target amd64-unicode
!else
  Unicode true
!endif
!include MUI2.nsh
!define UNINSTALL "Software\Microsoft\Windows\CurrentVersion\Uninstall\SplineFit"
!define MUI_ICON "..\..\build\made\splinefit.ico"
!define MUI_FINISHPAGE_RUN "$INSTDIR\splinefit-gui.exe"

Name "SplineFit"
OutFile "..\..\dist\splinefit-${VERSION}-windows-setup.exe"
InstallDir "$LOCALAPPDATA\Programs\SplineFit"
RequestExecutionLevel user
SetCompressor /SOLID lzma

!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE SimpChinese

Section
  RMDir /r "$INSTDIR\_internal" ; an older version's libraries must not mix with these
  SetOutPath "$INSTDIR"
  File /r "..\..\dist\splinefit\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut "$SMPROGRAMS\SplineFit.lnk" "$INSTDIR\splinefit-gui.exe"
  WriteRegStr HKCU "Software\Classes\.splinefit" "" "SplineFit.Project"
  WriteRegStr HKCU "Software\Classes\SplineFit.Project" "" "SplineFit project"
  WriteRegStr HKCU "Software\Classes\SplineFit.Project\DefaultIcon" "" "$INSTDIR\splinefit-gui.exe,0"
  WriteRegStr HKCU "Software\Classes\SplineFit.Project\shell\open\command" "" '"$INSTDIR\splinefit-gui.exe" "%1"'
  WriteRegStr HKCU "${UNINSTALL}" DisplayName "SplineFit"
  WriteRegStr HKCU "${UNINSTALL}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL}" DisplayIcon "$INSTDIR\splinefit-gui.exe"
  WriteRegStr HKCU "${UNINSTALL}" UninstallString '"$INSTDIR\uninstall.exe"'
SectionEnd

; Removes only what was installed, never a file that the user has put beside it.
Section Uninstall
  RMDir /r "$INSTDIR\_internal"
  Delete "$INSTDIR\splinefit.exe"
  Delete "$INSTDIR\splinefit-gui.exe"
  Delete "$INSTDIR\third-party-licences.txt"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\SplineFit.lnk"
  DeleteRegKey HKCU "Software\Classes\.splinefit"
  DeleteRegKey HKCU "Software\Classes\SplineFit.Project"
  DeleteRegKey HKCU "${UNINSTALL}"
SectionEnd
